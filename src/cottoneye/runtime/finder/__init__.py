"""The seed finder: an outline for every object on a tray, and what each is. See docs/counting.md."""
