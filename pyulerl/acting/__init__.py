"""What the tasks share in which an agent acts in a simulator: settings, stages and stored runs."""
