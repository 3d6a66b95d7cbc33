"""How much to decode at once, from the size of the model."""

from lowres_mt.translate.weights import Sizes

_GPU_FACTOR = 8
_STATE_BUDGET = 9_400_000  # tokens x decoder layers x width; about 300 MB a worker
_CHUNK_WORK = 2.6e13  # bytes x weights that two cores get through in 20 seconds, in int8
_SMALL_WORK = 16_000_000  # weights, under which a GPU decodes faster than one Python process prepares
_FEEDER_INPUT = 5_000_000  # bytes that repay starting a process
_FEEDER_MEMORY = 6 << 30  # of the card; several times what one takes


def batch_tokens(sizes: Sizes, rows: int, device: str) -> int:
    """Source tokens in a batch, when each sentence has `rows` hypotheses.

    Each step repacks the weights, which a large batch spreads over more sentences. But its attention
    states then outgrow the processor's cache, and at last the memory.
    """
    tokens = min(max(720, sizes.work // 22_000), _STATE_BUDGET // (sizes.decoder_layers * sizes.width), 3072)
    tokens *= 1 if device == "cpu" else _GPU_FACTOR
    return max(128, int(tokens / (0.25 + 0.75 * rows)))


def chunk_bytes(sizes: Sizes, rows: int, device: str, precision: str) -> int:
    """Wide enough to sort into even batches, and small enough that a kill loses little."""
    size = _CHUNK_WORK / (sizes.work * (0.4 + 0.6 * rows)) / (1 if precision == "int8" else 4)
    return int(min(max(size, 5_000), 450_000)) * (1 if device == "cpu" else _GPU_FACTOR)


def feeders(sizes: Sizes, input_bytes: int, cores: int, free_memory: int) -> int:
    """Processes for one GPU. Each has its own copy of the model, and keeps two cores busy."""
    limits = input_bytes // _FEEDER_INPUT, cores // 2, free_memory // _FEEDER_MEMORY, 8
    return max(1, min(limits)) if sizes.work < _SMALL_WORK else 1
