"""From detections to a machine: tracking, rig geometry, scheduling and the controller link."""
