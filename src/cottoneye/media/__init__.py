"""Reading and drawing images and video."""
