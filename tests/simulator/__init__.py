"""Generated sites that know their own truth, watched by the real engine over many syncs."""
