"""MNIST digits that this package rotates. They are not the published rotated MNIST."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from lglrr_cli.samples import Dataset
from lglrr_cli.datasets.mnist import Mnist
from lglrr_cli.parameters import allowed


@dataclass(frozen=True, kw_only=True)
class MnistTurned(Mnist):
    """MNIST digits, each turned by its own random angle."""

    credit = f"our rotations of digits by {Mnist.credit}"

    max_angle: Annotated[float, allowed(ge=0, le=180, grid=(0, 30, 90, 180))] = 180.0
    """The largest turn either way, in degrees."""

    def shape(self, chosen: Dataset, rng: np.random.Generator) -> Dataset:
        from PIL import Image

        angles = rng.uniform(-self.max_angle, self.max_angle, len(chosen.samples))
        turned = [
            np.asarray(Image.fromarray(image).rotate(angle, Image.Resampling.BILINEAR))
            for image, angle in zip(chosen.samples.data, angles, strict=True)
        ]
        samples = replace(chosen.samples, data=np.stack(turned))
        notes = (*chosen.notes, f"turned at random by up to {self.max_angle:g} degrees")
        return super().shape(replace(chosen, samples=samples, notes=notes), rng)
