"""`route_to_our_kernels` cannot be undone, so it is not called in pytest's process."""

import torch
import torch_npu
from torch.nn import functional

import ascendstep.torch_npu
from ascendstep.launch.prepared import PreparedCall


def dropouts():
    torch.manual_seed(2**63 + 5)
    results = []
    for dtype in (torch.float32, torch.bfloat16):
        x = torch.linspace(-1, 1, 210).reshape(2, 3, 35).to("npu", dtype).requires_grad_()
        outputs = [functional.dropout(x, 0.3), functional.dropout(x.transpose(0, 2), 0.6)]
        outputs += [torch.native_dropout(x, prob, True)[0] for prob in (0.0, 0.4, 1.0)]
        results += [*outputs, *(torch.autograd.grad(y, x, y.detach())[0] for y in outputs)]
        results.append(torch_npu._npu_dropout_gen_mask(x, (5, 77), 0.2, 3, 8))
    return [*(result.detach().cpu() for result in results), torch.npu.get_rng_state()]


def kernel_launches():
    return sum(count for name, count in ascendstep.torch_npu.placements()["simulator"].items() if "Dropout" in name)


through_python = []
launch = PreparedCall.launch
PreparedCall.launch = lambda *arguments: through_python.append(launch(*arguments))

expected = dropouts()
print(len(through_python), kernel_launches())
ascendstep.torch_npu.route_to_our_kernels()
torch.testing.assert_close(dropouts(), expected, rtol=0, atol=0)
print(len(through_python), kernel_launches())
PreparedCall.launch = launch
