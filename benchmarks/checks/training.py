"""The training loops, which write real event files."""

import math
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from tasks import Task, mlp, stack
from torch.nn.functional import cross_entropy, softplus
from torch.utils.tensorboard import SummaryWriter

LONG_AGO = 1_600_000_000
CLOCK_SPEED = 1000  # Logged time is CPU time, stretched: a busy machine then plants no slowdown of its own.

SCHEDULES: dict[str, Callable[[float], float]] = {  # The share of the run done -> the share of the full rate.
    "constant": lambda done: 1,
    "warm-up": lambda done: min(done / 0.3, 1) ** 2,
    "cosine": lambda done: min(done / 0.05, 1) * (1 + math.cos(math.pi * done)) / 2,
    "restarts": lambda done: (1 + math.cos(math.pi * (done * 3.15 % 1))) / 2,
    "cyclic": lambda done: 0.02 + 1 - abs(done * 3.5 % 1 * 2 - 1),
    "stepped": lambda done: 0.1 ** int(done / 0.4),
}


@dataclass(frozen=True)
class Recipe:
    task: Callable[[], Task] = mlp
    steps: int = 600
    batch: int = 32
    lr: float = 0.002
    adam: bool = True
    schedule: str = "constant"
    epochs: int = 20  # How many times it validates.
    log_every: int = 1  # 0 logs one mean an epoch, with the epoch as its step.
    extras: str = "accuracy lr norm"  # Also "histograms" and "layer-norms".
    pretrain: int = 0  # Steps trained before the log begins.
    resume: bool = False
    samples: int | None = None
    wrong_labels: float = 0
    fault: str = ""  # What happens from the planted step on.
    factor: float = 1  # How strongly.


class Trainer:
    def __init__(self, recipe: Recipe, folder: Path) -> None:
        self.recipe, self.folder, self.task = recipe, folder, recipe.task()
        self.planted = int(recipe.steps * (0.35 + 0.35 * torch.rand(()).item()))
        self.rows = self.task.train[: recipe.samples]
        wrong = self.rows[: int(recipe.wrong_labels * len(self.rows))]
        self.task.targets[wrong] = self.task.targets[self.rows[torch.randint(len(self.rows), (len(wrong),))]]
        self.weights = dict(self.task.model.named_parameters())
        if recipe.fault == "freeze":
            next(iter(self.weights.values())).requires_grad_(False)
        kind, options = (torch.optim.Adam, {}) if recipe.adam else (torch.optim.SGD, {"momentum": 0.9})
        self.optimizer = kind(self.weights.values(), recipe.lr, **options)
        self.validations: list[tuple[float, int]] = []

    def run(self) -> dict[str, int]:
        """Train, and return the logged steps of the planted fault and of the best validation."""
        for _ in range(self.recipe.pretrain):
            self.update(0, 0.003)
        start = time.time() - 4 * 3600 if self.recipe.fault == "hang" else LONG_AGO
        self.clock_offset = start - CLOCK_SPEED * time.thread_time()
        per_epoch = self.recipe.steps // self.recipe.epochs
        if self.recipe.resume:
            self.train(range(self.recipe.epochs // 2), per_epoch)
            self.clock_offset += 3600
        try:
            self.train(range(self.recipe.epochs // 2 - 2 if self.recipe.resume else 0, self.recipe.epochs), per_epoch)
        except RuntimeError:
            (self.folder / "train.err").write_text(traceback.format_exc())
        planted = self.planted if self.recipe.log_every else -(-self.planted // per_epoch)
        last = self.recipe.steps if self.recipe.log_every else self.recipe.epochs
        if self.recipe.fault == "save last":
            torch.save({}, self.folder / f"step_{last}.pt")
        return {"planted": planted, "best": min(self.validations)[1], "start": 0, "length": last}

    def train(self, epochs: range, per_epoch: int) -> None:
        recipe = self.recipe
        with SummaryWriter(self.folder, max_queue=10_000) as self.writer:
            for epoch in epochs:
                losses = []
                for step in range(epoch * per_epoch + 1, (epoch + 1) * per_epoch + 1):
                    if recipe.fault == "hang" and step > self.planted:
                        return
                    losses.append(self.update(step, self.rate(step)))
                    if recipe.log_every and step % recipe.log_every == 0:
                        self.log_training(step, losses[-1])
                if not recipe.log_every:
                    step = epoch + 1
                    self.log_training(step, sum(losses) / per_epoch)
                self.validate(step)

    def rate(self, step: int) -> float:
        recipe, since = self.recipe, step - self.planted
        rate = recipe.lr * SCHEDULES[recipe.schedule](step / recipe.steps)
        if (recipe.fault == "rate" and since >= 0) or (recipe.fault == "kick" and 0 <= since < 2):
            return rate * recipe.factor
        return rate * recipe.factor ** (max(since, 0) / recipe.steps) if recipe.fault == "growing rate" else rate

    def update(self, step: int, rate: float) -> float:
        recipe, task, since = self.recipe, self.task, step - self.planted
        rows = self.rows[torch.randint(len(self.rows), (recipe.batch,))]
        inputs, targets = task.inputs[rows], task.targets[rows]
        if recipe.fault == "bad batch" and since == 0:
            inputs, targets = inputs * recipe.factor, targets.roll(1, 0)
        if recipe.fault == "bad data" and since >= 0:
            targets = targets.roll(1, 0)
        if recipe.fault == "raise" and since == 0:
            inputs = inputs[:, 1:]
        for _ in range(int(recipe.factor) if recipe.fault == "extra work" and since >= 0 else 1):
            self.optimizer.zero_grad()
            loss = task.loss(task.model(inputs), targets)
            (-loss if recipe.fault == "ascent" and since >= 0 else loss).backward()
        if recipe.fault == "amplify" and since >= 0:  # Adam divides the growth out again, so only the norms show it.
            for weights in self.weights.values():
                weights.grad *= recipe.factor ** (since / recipe.steps)
        self.optimizer.param_groups[0]["lr"] = rate
        self.optimizer.step()
        return loss.item()

    def log(self, tag: str, value: float, step: int) -> None:
        self.writer.add_scalar(tag, value, step, self.now())

    def now(self) -> float:
        return self.clock_offset + CLOCK_SPEED * time.thread_time()

    def log_training(self, step: int, loss: float) -> None:
        self.log("train/loss", loss, step)
        if "lr" in self.recipe.extras.split():
            self.log("lr", self.optimizer.param_groups[0]["lr"], step)
        if "norm" in self.recipe.extras.split():
            gradients = [weights.grad for weights in self.weights.values() if weights.grad is not None]
            self.log("grad_norm", torch.nn.utils.get_total_norm(gradients).item(), step)

    @torch.no_grad()
    def validate(self, step: int) -> None:
        task, extras = self.task, self.recipe.extras.split()
        outputs, targets = task.model.eval()(task.inputs[task.val]), task.targets[task.val]
        task.model.train()
        self.validations.append((task.loss(outputs, targets).item(), step))
        self.log("val/loss", self.validations[-1][0], step)
        if "accuracy" in extras and task.loss is cross_entropy:
            self.log("val/accuracy", (outputs.argmax(1) == targets).float().mean().item(), step)
        for name, weights in self.weights.items():
            if "layer-norms" in extras and weights.grad is not None:
                self.log(f"grad_norm/{name}", weights.grad.norm().item(), step)
            for tag, values in ((f"weights/{name}", weights), (f"grads/{name}", weights.grad)):
                if "histograms" in extras and values is not None and values.isfinite().all():
                    self.writer.add_histogram(tag, values.double(), step, bins=20, walltime=self.now())


def descend(optimizer: torch.optim.Optimizer, loss: torch.Tensor) -> float:
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return loss.item()


def gan(writer: SummaryWriter) -> None:
    images, maker, judge = mlp().inputs, stack(8, 64, 64), stack(64, 32, 1)
    making, judging = (torch.optim.Adam(net.parameters(), 0.002, betas=(0.5, 0.999)) for net in (maker, judge))
    for step in range(500):
        real, fake = images[torch.randint(len(images), (32,))], maker(torch.randn(32, 8)).sigmoid()
        judged = descend(judging, (softplus(-judge(real)) + softplus(judge(fake.detach()))).mean())
        made = descend(making, softplus(-judge(fake)).mean())
        writer.add_scalar("Loss/D", judged, step, LONG_AGO + step)
        writer.add_scalar("Loss/G", made, step, LONG_AGO + step)


def policy_gradient(writer: SummaryWriter) -> None:
    """REINFORCE on a bandit that pays for naming the digit."""
    task = mlp()
    optimizer = torch.optim.Adam(task.model.parameters(), 0.003)
    for step in range(500):
        rows = torch.randint(len(task.inputs), (32,))
        policy = torch.distributions.Categorical(logits=task.model(task.inputs[rows]))
        actions = policy.sample()
        rewards = (actions == task.targets[rows]).float()
        loss = descend(optimizer, -(policy.log_prob(actions) * rewards).mean())
        writer.add_scalar("loss", loss, step, LONG_AGO + step)
        writer.add_scalar("episode_reward", rewards.mean().item(), step, LONG_AGO + step)
