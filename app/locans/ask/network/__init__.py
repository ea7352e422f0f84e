"""The LocAns network of "Locate before Answering". Equation and table numbers are the paper's."""
