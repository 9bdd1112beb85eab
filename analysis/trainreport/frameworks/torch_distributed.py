"""torch.distributed.checkpoint, beneath FSDP and torchtitan."""

from trainreport.frameworks.base.framework import Framework
from trainreport.frameworks.base.schemes import FinishedMark


class TorchDistributed(Framework):
    name, title = "torch.distributed", "torch.distributed.checkpoint"
    finished_marks = (FinishedMark(".metadata", due_with=r".*\.distcp"),)
