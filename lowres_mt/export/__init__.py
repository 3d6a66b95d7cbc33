"""From PyTorch to CTranslate2, with a parity check."""
