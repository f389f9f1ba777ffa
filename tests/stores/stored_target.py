import random


def cost(config, instance, seed):
    noise = random.Random(f"{seed} {config}").random()
    return (
        instance + 5 * (config["x"] - 0.3) ** 2 + config["y"] - config["kick"] + 0.2 * noise if noise < 0.98 else None
    )
