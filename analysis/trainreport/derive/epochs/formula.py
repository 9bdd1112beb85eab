"""Steps per epoch from the size of the dataset."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Dataset:
    """
    >>> Dataset(images=1033, batch_size=3, val_split=20).steps_per_epoch
    276
    """

    images: int
    batch_size: int  # Per GPU.
    val_split: float = 0  # Percent.
    gpus: int = 1
    rounds_down: bool = False  # The batches that do not fill every GPU are dropped.

    @property
    def training_images(self) -> int:
        # Truncated in floating point, as TAO's converter does it: 29% of 100 is 28.
        return self.images - int(self.val_split / 100.0 * self.images)

    @property
    def batches(self) -> int:
        return -(-self.training_images // self.batch_size)

    @property
    def steps_per_epoch(self) -> int:
        return max(self.batches // self.gpus, 1) if self.rounds_down else -(-self.batches // self.gpus)

    def arithmetic(self) -> list[str]:
        """The working, a line for each stage."""
        training, lines = self.training_images, []
        if self.val_split:
            held_out = f"{self.images - training} for validation ({self.val_split:g}%, rounded down)"
            lines.append(f"{self.images} images - {held_out} = {training} training images")
        batches = f"ceil({training} training images / batch {self.batch_size})"
        if self.gpus > 1:
            batches = f"{'floor' if self.rounds_down else 'ceil'}({batches} / {self.gpus} GPUs)"
        return [*lines, f"{batches} = {self.steps_per_epoch} steps per epoch"]
