"""Reading files. tables/, arrays/ and pictures/ decode formats, and samples/ interprets them."""
