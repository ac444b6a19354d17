"""The catalogues that known shop systems export, one file each."""
