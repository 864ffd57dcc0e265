import io

import pytest
import torch

from ascendstep.schedules import FixedSchedule, Schedule, StepSchedule
from ascendstep.torch import ScheduleLR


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


@pytest.mark.parametrize("state", [{"version": 2, "last_epoch": 3}, {"version": 1, "last_epoch": -4}, {}])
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
