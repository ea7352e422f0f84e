"""A video's sound, the voice in it, and its subtitles."""
