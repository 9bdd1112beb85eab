"""Unity's ML-Agents."""

from trainreport.frameworks.base.framework import Framework
from trainreport.frameworks.base.schemes import CONFIRMED, Scheme


class MlAgents(Framework):
    name, title = "ml-agents", "ML-Agents"
    has_epochs = False
    telltale_tags = ("Environment/Cumulative Reward",)
    telltale_settings = ("behaviors",)
    stated_facts = {"total_steps": r"behaviors\.[^.]+\.max_steps"}
    checkpoint_names = (Scheme(CONFIRMED, r"-(?P<step>#)\.(?:pt|onnx|nn)$"),)
    checkpoint_signs = ((r"checkpoint\.pt", r".+-\d+\.onnx"),)
