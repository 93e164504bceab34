"""The `Report` and its views: HTML, CSV, Markdown and the terminal. The views compute nothing."""
