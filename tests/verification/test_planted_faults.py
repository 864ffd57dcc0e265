"""The standard cases catch faults that are planted behind `verify`. scripts/mutate plants them in the kernels."""

import numpy as np
import pytest

from ascendstep import golden, ops
from ascendstep.launch import prepared
from ascendstep.launch.call import forget_calls
from ascendstep.launch.plan import Plan
from ascendstep.launch.prepared import PreparedCall
from ascendstep.optim._buffers import StageNumbers
from ascendstep.verification.cases.case import Case, our_operators, standard_cases
from ascendstep.verification.running.inputs import make_arguments
from ascendstep.verification.running.judge import judge
from ascendstep.verification.running.targets import Device, Golden

OPERATORS = our_operators()


def compare(case, device="cpu"):
    arguments = make_arguments(case)
    return judge(case, arguments, Golden().run(case, arguments), Device(device).run(case, arguments), vendor=False)


def several_steps(operator):
    return next(case for case in standard_cases(OPERATORS[operator]) if case.name == "several_steps")


def passes(case):
    return all(comparison.passed for comparison in compare(case))


def plant(monkeypatch, operator, fault):
    real = getattr(ops, operator)
    monkeypatch.setattr(ops, operator, lambda **arguments: fault(real, arguments))


def steps_on_an_infinite_norm(real, arguments):
    sums = arguments["sums"]
    real(**{**arguments, "sums": np.float32([1, 0]) if sums is not None and np.isinf(sums).any() else sums})


def discards_the_masters(real, arguments):
    for weight, master in zip(arguments["weights"], arguments["masters"] or [], strict=False):
        master[...] = weight
    real(**arguments)


def zeroes_small_weights(real, arguments):
    real(**arguments)
    for weight in arguments["weights"]:
        size = np.abs(weight.astype(np.float32))
        weight[size < np.nanmax(size, initial=0) / 256] = 0


def truncates(real, arguments):
    arguments.pop("device")
    wide = {name: value.astype("f4") if isinstance(value, np.ndarray) else value for name, value in arguments.items()}
    real(**arguments, device="cpu")
    arguments["m"].view(np.uint16)[...] = golden.apply_adam_w(**wide).m.view(np.uint32) >> 16


def takes_a_larger_eps(real, arguments):
    real(**{**arguments, "eps": max(arguments["eps"], 1e-7)})


def flushes_small_gradients(real, arguments):
    real(**{**arguments, "tensors": [np.where(abs(item) < 1e-5, 0 * item, item) for item in arguments["tensors"]]})


def fails_if_ill_conditioned(real, arguments):
    real(**arguments)
    for matrix, root in zip(arguments["statistics"], arguments["roots"], strict=True):
        if matrix.ndim == 2 and matrix.size and np.isfinite(matrix).all() and 1e5 < np.linalg.cond(matrix) < 1e7:
            root *= 1.1


def ignores_small_gradients(real, arguments):
    if any(np.abs(grad).max(initial=0) > 0.001 for grad in arguments["grads"]):
        real(**arguments)


@pytest.mark.parametrize(
    ("operator", "dtype", "fault"),
    [
        ("multi_adam_w", "float32", steps_on_an_infinite_norm),
        ("multi_sgd", "float32", steps_on_an_infinite_norm),
        ("multi_adam_w", "bfloat16", discards_the_masters),
        ("multi_adam_w", "float32", takes_a_larger_eps),
        ("apply_adam_w", "bfloat16", truncates),
        ("multi_norm", "float32", flushes_small_gradients),
        ("shampoo_update", "bfloat16", zeroes_small_weights),
        ("shampoo_update", "bfloat16", discards_the_masters),
        ("shampoo_statistics", "float32", ignores_small_gradients),
        ("inverse_fourth_root", "float32", fails_if_ill_conditioned),
    ],
)
def test_a_standard_case_catches(operator, dtype, fault, monkeypatch):
    cases = [case for case in standard_cases(OPERATORS[operator]) if case.dtype == dtype]
    cases = [case for case in cases if not case.name.endswith(("core", "cores"))]
    with monkeypatch.context() as patch, np.errstate(all="ignore"):
        plant(patch, operator, fault)
        caught = next(case for case in cases if not passes(case))
    assert passes(caught)


def keeps_the_old_addresses(monkeypatch):
    monkeypatch.setattr(PreparedCall, "rebind", lambda call, values: True)


def sends_the_numbers_once(monkeypatch):
    send, sent = StageNumbers.tensors_for, {}
    monkeypatch.setattr(StageNumbers, "tensors_for", lambda stage, now: send(stage, sent.setdefault(stage, {**now})))


def flattens_to_the_first_side(monkeypatch):
    def flatten(_, taken):
        for slot in taken:
            slot.shape = slot.shape[:1]

    monkeypatch.setattr(prepared, "flatten", flatten)


@pytest.mark.parametrize(
    ("fault", "first_failure"),
    [
        (keeps_the_old_addresses, "weights[0] after call 2"),
        (sends_the_numbers_once, "weights[0] after call 2"),
        (flattens_to_the_first_side, "weights[1]"),
    ],
)
def test_several_steps_catch_a_fault_in_the_optimizers_own_path(fault, first_failure, monkeypatch):
    fault(monkeypatch)
    failed = [comparison.name for comparison in compare(several_steps("multi_adam_w")) if not comparison.passed]
    assert failed[0] == first_failure


@pytest.mark.parametrize("device", ["cpu", "sim"])
@pytest.mark.parametrize("operator", OPERATORS)
def test_several_steps_launch_one_prepared_call(operator, device, monkeypatch):
    case, launched, launch = several_steps(operator), [], PreparedCall.launch
    monkeypatch.setattr(PreparedCall, "launch", lambda call, *rest: (launched.append(call), launch(call, *rest)))
    assert all(comparison.passed for comparison in compare(case, device))
    assert launched == [launched[0]] * case.calls


@pytest.mark.parametrize("device", ["cpu", "sim"])
@pytest.mark.parametrize("operator", ["multi_adam_w", "multi_sgd", "multi_norm", "shampoo_update", "dropout_do_mask"])
def test_several_steps_catch_an_executor_that_keeps_its_addresses(operator, device, monkeypatch, request):
    forget_calls()
    request.addfinalizer(forget_calls)
    monkeypatch.setattr(Plan, "rebind", lambda plan: None)
    failed = [comparison.name for comparison in compare(several_steps(operator), device) if not comparison.passed]
    assert failed[0].endswith("after call 2")


def test_the_tolerance_does_not_follow_what_an_output_held(monkeypatch):
    case = Case("small", OPERATORS["multi_norm"], "float32", ((1000,),), {"tensors": {"normal": 1e-4}})
    assert passes(case)
    plant(monkeypatch, "multi_norm", lambda real, arguments: arguments["sums"].fill(0))
    assert not passes(case)


def test_a_second_moment_that_cancels_is_no_false_alarm(monkeypatch):
    def in_float64(real, arguments):
        k = {name: np.float64(value) for name, value in arguments.items() if isinstance(value, np.ndarray)}
        real(**arguments)
        m, v = arguments["m"], k["beta2"] * k["v"] + (1 - k["beta2"]) * k["grad"] ** 2
        with np.errstate(invalid="ignore"):
            spread = np.sqrt(v / (1 - k["beta2_power"] * k["beta2"])) + k["eps"]
        step = k["lr"] * m / (1 - k["beta1_power"] * k["beta1"]) / spread
        arguments["var"][...], arguments["v"][...] = k["var"] * (1 - k["lr"] * k["weight_decay"]) - step, v

    plant(monkeypatch, "apply_adam_w", in_float64)
    # Each new second moment is 1e-3 of its terms at most, and some are within rounding of 0, on either side.
    grad = np.random.RandomState(0).uniform(1, 2, 4000)
    v = -(grad**2) * 0.05 / 0.95 * (1 + np.geomspace(1e-9, 1e-3, 4000) * np.resize([1, -1], 4000))
    case = Case("cancels", OPERATORS["apply_adam_w"], "float32", ((4000,),), {"grad": grad.tolist(), "v": v.tolist()})
    var, _, v = compare(case)
    assert (var.passed, v.passed, var.max_ulp > 1000) == (True, True, True)


def test_a_weight_must_be_its_master_rounded_to_even(monkeypatch):
    def rounds_ties_up(real, arguments):
        real(**arguments)
        arguments["weights"][0][...] = 1 + 2**-7

    samples = {"masters": 1 + 2**-8, "weights": 1, "lr": 0}
    case = Case("tie", OPERATORS["multi_sgd"], "bfloat16", ((8,),), samples)
    plant(monkeypatch, "multi_sgd", rounds_ties_up)
    assert "master" in [finding.kind for comparison in compare(case) for finding in comparison.findings]
