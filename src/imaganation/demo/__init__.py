"""Made-up inputs for the demo: drawn faces, a university that lists them, simulated raters."""
