"""Learning grades from sorted seeds, on frozen backbones and with no PyTorch."""
