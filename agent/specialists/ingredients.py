"""The English ingredient words that the planner knows. Any other word leaves doubt."""

_NUTS = """nut peanut groundnut arachis almond cashew chestnut filbert hazelnut macadamia pecan
    pistachio walnut pinenut brazil praline marzipan nougat gianduja frangipane nutella pesto"""
_DAIRY = """dairy milk butter buttermilk butterfat milkfat cream cheese cheddar parmesan mozzarella
    ricotta feta mascarpone paneer curd yogurt yoghurt kefir whey casein caseinate lactose ghee"""
_GLUTEN = """gluten wheat wholewheat barley rye malt malted spelt semolina durum farro kamut bulgur
    couscous seitan triticale oat oatmeal flour breadcrumb"""
_EGG = "egg albumen albumin mayonnaise meringue"
_FISH = "fish anchovy cod haddock herring mackerel salmon sardine trout tuna bonito"
_SHELLFISH = """shellfish crustacean mollusc mollusk clam crab crayfish lobster mussel oyster prawn
    scallop shrimp squid"""
_PORK = "pork bacon ham lard gelatin gelatine salami pepperoni chorizo prosciutto sausage"
_MEAT = f"meat beef chicken duck lamb turkey veal venison tallow suet {_PORK}"
_ANIMAL = f"{_MEAT} {_FISH} {_SHELLFISH} carmine cochineal"

# What a shopper rules out, and the ingredients that it covers. In doubt, they cover too much.
FAMILIES = {
    "nuts": _NUTS,
    "tree nuts": _NUTS,
    "peanuts": "peanut groundnut arachis nut",
    "dairy": _DAIRY,
    "milk": _DAIRY,
    "lactose": _DAIRY,
    "gluten": _GLUTEN,
    "wheat": _GLUTEN,
    "eggs": _EGG,
    "soy": "soy soya soybean tofu edamame miso tempeh tamari",
    "sesame": "sesame tahini",
    "fish": _FISH,
    "shellfish": _SHELLFISH,
    "pork": _PORK,
    "meat": _ANIMAL,
    "animal products": f"{_ANIMAL} {_DAIRY} {_EGG} honey beeswax shellac",
}
MATERIALS = {
    "leather": "leather suede nubuck cowhide calfskin lambskin sheepskin",
    "wool": "wool woolen woollen lambswool merino cashmere mohair tweed",
}

# Foods and label words that belong to no family above. Vague ones, such as "flavouring",
# "lecithin" and "kernel", are left out on purpose.
OTHERS = """
    apple apricot avocado banana blackberry blueberry cherry coconut cranberry currant date fig
    fruit grape grapefruit lemon lime mango melon orange peach pear pineapple plum prune raisin
    raspberry strawberry sultana bergamot
    bean beet broccoli cabbage carrot celery chickpea chili chilli corn cucumber garlic kale leek
    lentil maize mushroom olive onion pea pepper potato pumpkin spinach tomato vegetable
    buckwheat millet quinoa rice basmati tapioca cornstarch popcorn chia flax poppy sunflower seed
    basil bay cardamom cinnamon clove coriander cumin dill ginger herb jasmine mint nutmeg oregano
    paprika parsley peppermint rosemary sage thyme turmeric vanilla flower leaf
    agave cane glucose maple molasses sugar syrup cacao cocoa chocolate mass coffee arabica tea
    earl grey breakfast english
    canola rapeseed palm oil extra virgin vinegar water carbonated juice salt sea yeast pectin
    baking soda powder citric acid rennet culture live grain pine
    and or of with only from in organic whole dried fresh raw roasted toasted smoked ground rolled
    pasteurized pasteurised unsalted salted sweet hard vegetarian extract puree concentrate
    black brown dark green red white yellow
"""
