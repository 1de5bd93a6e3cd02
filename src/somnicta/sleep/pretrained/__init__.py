"""The ready-trained scalp model, and its personalisation."""

from somnicta.sleep.pretrained.model import assemble, load

__all__ = ["assemble", "load"]
