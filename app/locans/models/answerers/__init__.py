"""The vision-language models that answer from frames."""
