"""Apache SINGA 0.x."""

from trainreport.frameworks.base.framework import Framework
from trainreport.frameworks.base.schemes import ALWAYS, Scheme
from trainreport.frameworks.singa.console import Console


class Singa(Framework):
    name, title = "singa", "SINGA"
    has_epochs = False
    dialects = (Console,)
    end_marks = {"finished": r"Worker \(group = \d+, id = \d+\) stops"}
    spec_fields = dict.fromkeys(("train_one_batch", "neuralnet", "disp_freq"), name)
    checkpoint_names = (Scheme(ALWAYS, r"^step(?P<step>#)-worker#"),)
    checkpoint_signs = ((r"step\d+-worker\d+",),)
