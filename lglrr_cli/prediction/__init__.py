"""Labels, confidence and outliers for new samples."""
