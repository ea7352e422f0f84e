"""The Gradio pages. Nothing outside this package imports gradio."""
