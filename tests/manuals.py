"""Instructions for appliances that do not exist, each written in another style."""

from locans.guide.appliance import Appliance
from locans.media.buttons import Box, Button
from locans.media.script import parse_script

OVEN_KEYS = ["cook time", "power level", "defrost", "clock", "pizza", "stop", "start", *"0123456789"]
OVEN = """
SETTING THE CLOCK
1. Touch "CLOCK".
2. Enter the time of day with the number pads.
3. Touch "CLOCK" again.

COOKING BY TIME
1. Touch "COOK TIME".
2. Use the number pads to enter the cooking time.
3. If you want less than full power, touch "POWER LEVEL", then touch a number pad for the level.
4. Touch "START".

Example: to cook for 4 minutes
1. Touch "COOK TIME".
2. Touch "4", "0", "0".
3. Touch "START".

DEFROSTING
1. Touch "DEFROST".
2. Use the number pads to enter the weight in ounces.
3. Touch "START".

PIZZA
1. Touch "PIZZA" once for each slice.
2. Touch "START".

GRILLING
1. Touch "GRILL".
2. Touch "START".

CHILD LOCK
Hold "STOP" for 3 seconds to lock the keypad.

CLEANING THE TURNTABLE
1. Open the door.
2. Lift the glass turntable out.
3. Wash it in warm soapy water.
"""

DRYER_KEYS = ["on off", "dial", "dryness", "timer", "anti crease", "start pause"]
DRYER = """
# Controls

**On/Off button**
Switches the dryer on and off.

**Programme selector**
Selects the programme.

| Programme | For |
|---|---|
| Cottons | Towels and sheets |
| Synthetics | Shirts and blouses |
| Wool | Jumpers |

**Dryness button**
Makes the laundry drier or leaves it damp for ironing.

**Delay Timer button**
Postpones the start by 1 to 12 hours.

**Anti-Crease button**
Keeps the drum turning after the end, to prevent wrinkles.

# Drying a load

1. Press the On/Off button to turn the dryer on.
2. Turn the programme selector to the programme for your laundry.
3. Press the Dryness button to choose how dry it gets.
4. Press the Delay Timer button to choose a delay. Each press adds one hour.
5. Press the Start/Pause button.
6. When the buzzer sounds, press the On/Off button to switch it off.

# Silencing the buzzer

Press and hold the Dryness and Anti-Crease buttons together for 3 seconds.
"""

FAN_KEYS = ["power", "speed", "swing", "timer", "light", "plus", "minus"]
FAN = """
Press POWER to switch the fan on. Press it again to switch the fan off. Press SPEED to choose between three
fan speeds. Press SWING to make the head turn from side to side. Press LIGHT to dim the display.

To have the fan stop by itself, press TIMER, then press + or - to set the number of hours.
"""

COOKER_KEYS = ["power", "menu", "delay", "up", "down", "keep warm", "start", "cancel"]
COOKER = """0:00:00-0:00:03 hi everyone today we're looking at this multi cooker
0:00:03-0:00:06 to turn it on just press the power button
0:00:06-0:00:09 now let's cook some rice
0:00:09-0:00:11 put the rice and water in the pot
0:00:11-0:00:14 press menu until rice lights up
0:00:14-0:00:16 and then press start
0:00:17-0:00:20 if you want your meal ready later press the
0:00:20-0:00:22 delay button
0:00:22-0:00:25 use the up arrow to add hours
0:00:25-0:00:27 then press start
0:00:28-0:00:32 to keep the food warm afterwards you press keep warm
0:00:33-0:00:36 and to stop at any time hit cancel
"""

BREWER_KEYS = ["power", "strength", "cups", "brew", "clean", "hour", "minute", "clock"]
BREWER = """1
00:00:01,000 --> 00:00:05,000
This is the coffee maker. Press Power to wake it up.

2
00:00:06,000 --> 00:00:10,000
Let's make a pot of coffee. Press Cups to choose
how many cups.

3
00:00:10,000 --> 00:00:14,000
Next, press Strength for a stronger taste.

4
00:00:14,000 --> 00:00:17,000
Finally, press Brew.

5
00:00:18,000 --> 00:00:24,000
Setting the clock is easy. Press Clock, then press Hour

6
00:00:24,000 --> 00:00:28,000
and Minute until the time is right.

7
00:00:29,000 --> 00:00:34,000
Once a month you should descale it. Hold Clean for three seconds.
"""


def keys(names):
    return tuple(
        Button(name, Box(10 + 60 * (n % 6), 10 + 60 * (n // 6), 50, 50)) for n, name in enumerate(names)
    )


def appliance(text, names):
    return Appliance(tuple(parse_script(text)), keys(names))


def needed(plan):
    return [step for step in plan.steps if not step.optional]


def pressed(plan):
    return [button.name for step in needed(plan) for button in step.buttons]
