"""The parts of the screen. Each widget's .py, .js and .css stand together."""
