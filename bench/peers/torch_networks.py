"""The examples' networks in PyTorch, on parameters in the order that the C++ code keeps them."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as nn

DIGITS_TENSOR_SIZES = (75, 3, 432 * 64, 64, 64 * 10, 10)
MAPPING_TENSOR_SIZES = (2 * 256, 256, 256 * 64, 64, 64 * 64, 64, 64 * 64, 64, 64, 1)
SINE_FREQUENCY = 0.05  # The factor on the inputs of the mapping network's sine layer.


def apply_perceptron(values: Tensor, tensors: Sequence[Tensor]) -> Tensor:
    """A ReLU and a dense layer for each pair of tensors, for one robot or a stack of robots."""
    for weights, biases in zip(tensors[::2], tensors[1::2], strict=True):
        matrix = weights.unflatten(-1, (-1, biases.shape[-1]))
        product = torch.addmm if values.dim() == 2 else torch.baddbmm
        values = product(biases.unsqueeze(-2), values.relu(), matrix)
    return values


def compute_digits_loss(x: Tensor, images: Tensor, labels: Tensor) -> Tensor:
    """One robot's mean loss."""
    filters, biases, *dense_tensors = x.split(DIGITS_TENSOR_SIZES)
    feature_maps = nn.conv2d(images.view(-1, 1, 28, 28), filters.view(3, 1, 5, 5), biases)
    return nn.cross_entropy(
        apply_perceptron(nn.max_pool2d(feature_maps, 2).flatten(1), dense_tensors), labels
    )


def compute_team_loss(features: Tensor, tensors: Sequence[Tensor], labels: Tensor) -> Tensor:
    """The sum of the robots' mean losses on digits."""
    logits = apply_perceptron(features, tensors).flatten(0, 1)
    return nn.cross_entropy(logits, labels.flatten()) * len(labels)


def compute_grouped_digits_loss(x: Tensor, images: Tensor, labels: Tensor) -> Tensor:
    """All robots in one grouped convolution, channels last."""
    robot_count, batch_size = labels.shape
    filters, biases, *dense_tensors = x.split(DIGITS_TENSOR_SIZES, dim=1)
    stacked = images.view(robot_count, batch_size, 28, 28).transpose(0, 1)
    stacked = stacked.contiguous(memory_format=torch.channels_last)
    feature_maps = nn.conv2d(
        stacked, filters.reshape(-1, 1, 5, 5), biases.flatten(), groups=robot_count
    )
    features = nn.max_pool2d(feature_maps, 2).reshape(batch_size, robot_count, 432).transpose(0, 1)
    return compute_team_loss(features, dense_tensors, labels)


def compute_folded_digits_loss(x: Tensor, images: Tensor, labels: Tensor) -> Tensor:
    """All robots in one batched product: the four offsets of a pool are four 6 x 6 filters."""
    robot_count, batch_size = labels.shape
    filters, biases, *dense_tensors = x.split(DIGITS_TENSOR_SIZES, dim=1)
    kernels = filters.view(robot_count, 3, 5, 5)
    shifted = [nn.pad(kernels, (dx, 1 - dx, dy, 1 - dy)) for dy in (0, 1) for dx in (0, 1)]
    pixels = images.transpose(1, 2).contiguous().view(robot_count, 28, 28, batch_size)
    patches = pixels.unfold(1, 6, 2).unfold(2, 6, 2).permute(0, 4, 5, 1, 2, 3)
    feature_maps = torch.stack(shifted, 1).view(robot_count, 12, 36) @ patches.reshape(
        robot_count, 36, -1
    )
    pooled = feature_maps.view(robot_count, 4, 3, -1).max(1).values + biases.unsqueeze(2)
    return compute_team_loss(
        pooled.view(robot_count, 432, batch_size).transpose(1, 2), dense_tensors, labels
    )


def compute_mapping_loss(x: Tensor, points: Tensor, labels: Tensor) -> Tensor:
    """One robot's mean loss."""
    weights, biases, *dense_tensors = x.split(MAPPING_TENSOR_SIZES)
    phases = torch.addmm(
        biases, points, weights.view(2, 256), beta=SINE_FREQUENCY, alpha=SINE_FREQUENCY
    )
    return nn.binary_cross_entropy_with_logits(
        apply_perceptron(phases.sin(), dense_tensors)[:, 0], labels
    )


def compute_batched_mapping_loss(x: Tensor, points: Tensor, labels: Tensor) -> Tensor:
    """The sum of the robots' mean losses, in batched products."""
    weights, biases, *dense_tensors = x.split(MAPPING_TENSOR_SIZES, dim=1)
    matrix = weights.view(-1, 2, 256)
    phases = torch.baddbmm(
        biases.unsqueeze(1), points, matrix, beta=SINE_FREQUENCY, alpha=SINE_FREQUENCY
    )
    logits = apply_perceptron(phases.sin(), dense_tensors)[..., 0]
    return nn.binary_cross_entropy_with_logits(logits, labels) * len(labels)
