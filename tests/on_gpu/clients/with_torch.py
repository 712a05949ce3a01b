"""Operators that PyTorch compiles at run time, checked against its CPU's."""

import torch

values = torch.linspace(0.1, 4, 1000)
for operator in torch.special.i0e, torch.special.erfcx, torch.special.entr, torch.lgamma, torch.sinc:
    torch.testing.assert_close(operator(values.cuda()).cpu(), operator(values))
