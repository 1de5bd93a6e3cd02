"""The ready-trained scalp model, and its personalisation."""

from somnicta.sleep.pretrained.model import adapt, assemble, load

__all__ = ["adapt", "assemble", "load"]
