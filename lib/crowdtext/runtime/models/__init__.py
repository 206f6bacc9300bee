"""Devices, pretrained models, checkpoints and saved models."""
