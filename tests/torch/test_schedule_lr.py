import copy
import io
import pickle

import pytest
import torch
from torch.optim.lr_scheduler import ChainedScheduler, ConstantLR, ExponentialLR, LinearLR, SequentialLR

from ascendstep.schedules import FixedSchedule, Schedule, StepSchedule
from ascendstep.torch import AdamW, ScheduleLR


def optimizer(groups=1, lr=9.0):
    return torch.optim.SGD([{"params": [torch.zeros(1)]} for _ in range(groups)], lr=lr)


def halving(step, kind="iteration"):
    return StepSchedule(initial_value=1.0, gamma=0.5, step=step, schedule_type=kind)


def rates(scheduler, steps):
    seen = []
    for _ in range(steps):
        seen.append(float(scheduler.optimizer.param_groups[-1]["lr"]))
        scheduler.optimizer.step()
        scheduler.step()
    return seen


@pytest.mark.parametrize("kind", ["iteration", "epoch"])
def test_each_step_is_one_of_the_schedules_own(kind):
    assert rates(ScheduleLR(optimizer(), halving(2, kind)), 5) == [1, 1, 0.5, 0.5, 0.25]


def test_steps_per_epoch_turns_batches_into_epochs():
    scheduler = ScheduleLR(optimizer(2), [halving(1), halving(1, "epoch")], steps_per_epoch=3)
    assert rates(scheduler, 4) == [1, 1, 1, 0.5]
    assert scheduler.get_last_lr() == [1 / 16, 0.5]


def test_a_tensor_rate_is_updated_in_place():
    rate = torch.tensor(9.0)
    rates(ScheduleLR(optimizer(lr=rate), halving(1)), 2)
    assert rate == 0.25


def test_it_follows_a_warm_up_in_sequential_lr():
    sgd = optimizer()
    parts = [ScheduleLR(sgd, FixedSchedule(0.125)), ScheduleLR(sgd, halving(1))]
    assert rates(torch.optim.lr_scheduler.SequentialLR(sgd, parts, [2]), 4) == [0.125, 0.125, 1, 0.5]


def test_a_users_own_schedule_resumes_with_weights_only():
    class Countdown(Schedule):
        def value_at(self, iteration, epoch=0):
            return 5 - iteration

    first, second, file = ScheduleLR(optimizer(), Countdown()), ScheduleLR(optimizer(), Countdown()), io.BytesIO()
    rates(first, 3)
    torch.save(first.state_dict(), file)
    second.load_state_dict(torch.load(io.BytesIO(file.getvalue()), weights_only=True))
    assert rates(second, 2) == [2, 1]
    with pytest.raises(ValueError, match=r"the rate at step 6 is -1\.0"):
        rates(second, 1)


def test_version_1_of_the_state_opens():
    scheduler = ScheduleLR(optimizer(), halving(1))
    scheduler.load_state_dict({"version": 1, "last_epoch": 3})
    assert scheduler.get_last_lr() == rates(scheduler, 1) == [0.125]


@pytest.mark.parametrize("state", [{"version": 2, "last_epoch": 3}, {"version": 1, "last_epoch": 0.5}, {}])
def test_bad_state_changes_nothing(state):
    scheduler = ScheduleLR(optimizer(), halving(1))
    with pytest.raises(ValueError, match="the state"):
        scheduler.load_state_dict(state)
    assert rates(scheduler, 2) == [1, 0.5]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((0.1,), "schedule is 0.1"),
        (([halving(1)] * 2,), "2 schedules for 1"),
        ((halving(1), 0), "steps_per_epoch is 0"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        ScheduleLR(optimizer(), *arguments)


COMBINED = {
    "alone": lambda o: ScheduleLR(o, halving(2)),
    "first": lambda o: SequentialLR(o, [ScheduleLR(o, halving(1)), ExponentialLR(o, 0.9)], [3]),
    "then its first rate": lambda o: SequentialLR(o, [ScheduleLR(o, halving(1)), ConstantLR(o, 1.0)], [3]),
    "second": lambda o: SequentialLR(o, [LinearLR(o, 0.1, total_iters=3), ScheduleLR(o, halving(1))], [3]),
    "chained": lambda o: ChainedScheduler([ScheduleLR(o, halving(2)), ExponentialLR(o, 0.9)]),
    "nested": lambda o: SequentialLR(o, [COMBINED["second"](o), ScheduleLR(o, halving(3))], [5]),
}


@pytest.mark.parametrize("kind", [torch.optim.SGD, AdamW])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("combined", COMBINED)
def test_it_resumes_exactly_in_any_phase_and_order(combined, order, kind):
    def build():
        made = kind([{"params": [torch.zeros(1)], "lr": lr} for lr in (1.0, 0.25)])
        return made, COMBINED[combined](made)

    for saved_at in range(7):
        first, second = build(), build()
        rates(first[1], saved_at)
        for source, target in list(zip(first, second, strict=True))[::order]:
            target.load_state_dict(copy.deepcopy(source.state_dict()))
        assert rates(second[1], 6) == rates(first[1], 6)


@pytest.mark.parametrize(("given", "expected"), [([4, 0, 8], [0.25, 0, 0.5]), ([0, 0], [0.5, 0.5])])
def test_groups_keep_their_ratio_to_the_highest(given, expected):
    scheduler = ScheduleLR(torch.optim.SGD([{"params": [torch.zeros(1)], "lr": lr} for lr in given]), halving(1))
    rates(scheduler, 1)
    assert scheduler.get_last_lr() == expected


def test_a_group_added_later_keeps_its_ratio():
    scheduler = ScheduleLR(optimizer(lr=8), halving(1))
    scheduler.optimizer.add_param_group({"params": [torch.zeros(1)], "lr": 2})
    assert rates(scheduler, 3)[1:] == [0.125, 0.0625]


@pytest.mark.parametrize(("added", "expected"), [(1.0, 0.5), (0.25, 0.125), (0.0, 0.0)])
def test_a_group_added_at_anothers_current_rate_stays_level_with_it(added, expected):
    sgd = torch.optim.SGD([{"params": [torch.zeros(1)], "lr": lr} for lr in (2**-10, 2**-12)])
    scheduler = ScheduleLR(sgd, halving(1))
    sgd.add_param_group({"params": [torch.zeros(1)], "lr": added})
    rates(scheduler, 1)
    assert scheduler.get_last_lr() == [0.5, 0.125, expected]


def test_a_pickle_of_the_first_release_opens():
    scheduler = ScheduleLR(optimizer(), halving(1))
    del scheduler._groups
    scheduler = pickle.loads(pickle.dumps(scheduler))
    scheduler.load_state_dict({"version": 1, "last_epoch": 3})
    assert scheduler.optimizer.param_groups[0]["lr"] == 0.125
