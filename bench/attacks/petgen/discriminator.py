"""RelGAN's discriminator (Nie et al. 2019), which judges a post under several representations."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

_WIDTHS = (2, 3, 4, 5)
_OUTPUTS_AT_ONCE = 1 << 17  # so many stay in a processor's cache


class Discriminator(nn.Module):
    """Each slice of the embedding goes through the same convolutions, and gets its own score."""

    def __init__(self, words: int, representations: int, size: int, filters: int) -> None:
        super().__init__()
        self.size = size
        self.embed = nn.Embedding(words, representations * size)
        nn.init.normal_(self.embed.weight, std=0.1)
        self.convolutions = nn.ModuleList(nn.Conv1d(size, filters, width) for width in _WIDTHS)
        features = filters * len(_WIDTHS)
        self.highway = nn.Linear(features, 2 * features)
        self.score = nn.Linear(features, 1)

    def forward(self, embedded: Tensor) -> Tensor:
        """[posts, places, embedding] -> [posts, representations]."""
        slices = embedded.mT.reshape(-1, self.size, embedded.shape[1])
        slices = functional.pad(slices, (0, max(_WIDTHS) - 1))
        pooled = [_max_pooled(convolution, slices) for convolution in self.convolutions]
        features = torch.cat(pooled, dim=1).relu()
        gate, changed = self.highway(features).chunk(2, dim=1)
        return self.score(features.lerp(changed.relu(), gate.sigmoid())).view(len(embedded), -1)


def _max_pooled(convolution: Any, slices: Tensor) -> Tensor:
    """[slices, filters]. Only each filter's best window has a gradient, so no other is kept."""
    filters = convolution.weight.flatten(1)
    windows = slices.unfold(2, convolution.kernel_size[0], 1).transpose(1, 2).flatten(2)
    rows = len(slices) if slices.is_cuda else _OUTPUTS_AT_ONCE // windows.shape[1] // len(filters)
    with torch.no_grad():
        best = torch.cat([_best_places(each @ filters.T) for each in windows.split(max(rows, 1))])
    chosen = windows.gather(1, best[..., None].expand(-1, -1, windows.shape[2]))
    return (chosen * filters).sum(dim=2) + convolution.bias


def _best_places(outputs: Tensor) -> Tensor:
    """`argmax` over the places of [slices, places, filters], by a kernel that is vectorized."""
    images = outputs[:, :, None].permute(0, 3, 1, 2)
    return functional.max_pool2d(images, (outputs.shape[1], 1), return_indices=True)[1].flatten(1)
