"""Which controls a sentence tells someone to operate, and which buttons of the panel those are."""
