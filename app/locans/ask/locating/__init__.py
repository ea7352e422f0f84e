"""From evidence to scored proposals and a span."""
