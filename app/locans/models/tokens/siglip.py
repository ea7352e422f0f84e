"""SigLIP2's text tower as an encoder of tokens, as BERT is."""

from collections.abc import Sequence

import numpy as np
import torch

from locans.models.siglip import Siglip


class SiglipTokens(Siglip):
    @torch.inference_mode()
    def embed_tokens(self, texts: Sequence[str]) -> list[np.ndarray]:
        """For each text, (1 + tokens, width) unit vectors. Row 0 is the sentence, in the pictures' space."""
        rows = []
        for start in range(0, len(texts), size := 4 * self.batch):
            encodings = self._encode(texts[start : start + size])
            output = self._text(
                input_ids=torch.tensor([e.ids for e in encodings], device=self.runtime.device)
            )
            states = self._units([torch.cat([output.pooler_output[:, None], output.last_hidden_state], 1)])
            rows += [s[: 1 + sum(e.attention_mask)].copy() for s, e in zip(states, encodings, strict=True)]
        return rows
