"""What running any model needs: its folder, the hub and cache, a device, and batches."""
