"""The families of food that a shopper can rule out, which the model names in English."""

from language.say import Language


def food_name(name: str, say: Language) -> str:
    """Any other name stays as it is."""
    return {
        "nuts": say("nuts"),
        "tree nuts": say("tree nuts"),
        "peanuts": say("peanuts"),
        "dairy": say("dairy"),
        "milk": say("milk"),
        "lactose": say("lactose"),
        "gluten": say("gluten"),
        "wheat": say("wheat"),
        "eggs": say("eggs"),
        "soy": say("soy"),
        "sesame": say("sesame"),
        "fish": say("fish"),
        "shellfish": say("shellfish"),
        "pork": say("pork"),
        "meat": say("meat"),
        "animal products": say("animal products"),
    }.get(name, name)
