"""The Count tab."""
