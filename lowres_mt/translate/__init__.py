"""Translation and back-translation on CTranslate2."""
