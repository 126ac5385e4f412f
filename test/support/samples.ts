/** A test file with one safely fixable `cuda-without-transfer` finding, on line 5. */
export const faulty = "import torch\n\n\ndef test_sum():\n    x = torch.ones(2).cuda()\n    assert x.sum() == 2\n";

/** `faulty`, fixed. */
export const clean = faulty.replace(".cuda()", ".npu()");

export const transferImport = "from torch_npu.contrib import transfer_to_npu  # noqa: F401\n";

/** A test file whose finding has a related place: the move is on line 6, the use on line 7. */
export const movedBatchSizes = `import torch
from torch.nn.utils.rnn import PackedSequence


def test_pack():
    sizes = torch.tensor([2, 1]).npu()
    assert PackedSequence(torch.ones(3).npu(), sizes)
`;
