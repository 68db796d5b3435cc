"""The verdict on each link of a chain. Others use `steps.judge`, which needs numpy, and `form` and `outcomes`."""
