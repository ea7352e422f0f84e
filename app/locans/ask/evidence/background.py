"""Sentences that frames are compared with, whatever the question.

Some frames resemble any sentence, and some sentences resemble any frame. Comparing with the everyday ones
shows how much of a match is only that.
"""

EVERYDAY = (
    "a man is talking to the camera",
    "a woman is explaining something",
    "two people are having a conversation",
    "a crowd of people in a street",
    "children are playing together",
    "a family is sitting in a living room",
    "a person is cooking in a kitchen",
    "people are eating at a table",
    "a band is playing music on a stage",
    "a girl is singing a song",
    "people are dancing at a party",
    "players are competing in a sports match",
    "someone is exercising",
    "a car is driving down a road",
    "a person is repairing a machine",
    "someone is making something with their hands",
    "a woman is showing clothes and makeup",
    "a reporter is reading the news",
    "a teacher is giving a lecture",
    "text and pictures on a computer screen",
    "someone is playing a video game",
    "cartoon characters are talking",
    "a scene from a film",
    "a contestant on a television show",
    "an advertisement for a product",
    "an animal is moving around",
    "a view of nature with trees and mountains",
    "people are in the water",
    "buildings in a city",
    "a person is walking outdoors",
    "people are working in an office",
    "a dark and blurry picture",
)

WRITING = (
    "a slide with text",
    "written words",
    "a caption with a name",
    "a sign with letters and numbers",
    "a title card",
)
