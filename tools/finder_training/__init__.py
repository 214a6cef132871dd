"""What `tools/build_finder.py` is made of: real outlines, lessons, the network and its training."""
