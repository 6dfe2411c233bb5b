"""Where each result came from: its record, and the checks that an auditor runs on them."""
