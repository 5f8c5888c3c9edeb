"""The formulas under `torch.compile`, which fuses each into one parallel loop. It needs a C++ compiler."""

import torch

import fastmetrics as fm

# On integers, the C++ compiler vectorises far better than torch does, so this leaves the work to it.
FOR_INTEGERS = {"cpp.simdlen": 1}


def compiled(formula, *arrays, options=None):
    """The first call compiles, for these shapes and dtypes alone; the benchmark does not count that call."""
    torch.set_num_threads(fm.get_num_threads())
    # After a few shapes of one formula, torch stops compiling and runs it eagerly. The reset forgets the earlier
    # jobs' shapes, and `fullgraph` turns any fall back into an error.
    torch.compiler.reset()
    function = torch.compile(formula, dynamic=False, fullgraph=True, options=options)
    tensors = [torch.from_numpy(array) for array in arrays]
    return lambda: function(*tensors)


def mse(y, p):
    return (y - p).square().mean()


def r2(y, p):
    variance = y.square().mean() - y.mean().square()  # unlike `var`, this joins the loop over the errors
    return 1 - mse(y, p) / variance


def weighted_mae(y, p, w):
    return ((y - p).abs() * w).sum() / w.sum()


def eight(y, p):
    error = y - p
    ratio = error / y
    log_error = ((1 + y) / (1 + p)).log()  # far quicker than the difference of two logarithms
    return (
        error.abs().mean(),
        mse(y, p),
        ratio.abs().mean(),
        ratio.square().mean().sqrt(),
        log_error.square().mean().sqrt(),
        r2(y, p),
        error.abs().max(),
        error.mean(),
    )


def tweedie(y, p):
    root = p.sqrt()  # for the power 1.5; this is quicker than the general formula
    return (4 * (y / root + root) - 8 * y.sqrt()).mean()


def of_logits(y, logits):
    above = (logits > logits.gather(1, y[:, None])).sum(1)  # far quicker than `topk`
    return (
        (logits.argmax(1) == y).float().mean(),
        (above < 5).float().mean(),
        torch.nn.functional.cross_entropy(logits, y),
    )


def binary_f1(y, p):
    return 2 * (y & p).sum().double() / (y.sum() + p.sum())
