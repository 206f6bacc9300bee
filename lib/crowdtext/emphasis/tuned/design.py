"""What a saved tagger's manifest says of it, and how much text it reads at once."""

from pydantic import Field

from crowdtext.runtime.settings import Settings

WINDOW = 510  # Every encoder that was tried reads this many pieces.
SHORT_TEXT = 64  # Hardly a training text has more, so a longer one is read a sentence at a time.


class Design(Settings):
    """`tuned_share` is the share of the encoder's layers, from the top, that get an adapter."""

    encoder: str
    tuned_share: float = Field(default=0.5, gt=0, lt=1)
    rank: int = Field(default=16, gt=0)
    word_features: bool = False

    def frozen_layers(self, layers: int) -> int:
        return min(max(int(layers * (1 - self.tuned_share)), 1), layers - 1)
