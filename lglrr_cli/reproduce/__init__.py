"""The papers' experiments: their claims, published figures, verdicts and pages."""
