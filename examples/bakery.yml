# A bakery's bot, in Rasa's YAML. "tomorrow" is when to collect an order or when to have it
# delivered, and "yes" confirms an order or a cancellation: the stories say which is meant where.
nlu:
- intent: greet
  examples: |
    - hello
    - hi
    - hey there
    - good morning
    - good afternoon
    - hi, anyone there?
    - hello bakery
    - hiya
    - morning!
    - hey, good evening
- intent: order_for_pickup
  examples: |
    - I'd like to pick up [two](count) [baguettes](item)
    - can I collect a [carrot cake](item)?
    - put aside [six](count) [croissants](item) for me
    - I'll come by for a [rye loaf](item)
    - [12](count) [bagels](item) to collect, please
    - reserve [three](count) [cinnamon buns](item), I'll fetch them
    - I want to pick up a [sourdough](item) [tomorrow](day)
    - could you hold [4](count) [scones](item) at the counter
    - I would like to collect some [muffins](item) on [Friday](day)
    - keep an [apple pie](item) for me to pick up
    - pickup order: [ten](count) [rolls](item)
    - I'd like to collect [five](count) [pretzels](item)
- intent: order_for_delivery
  examples: |
    - please deliver [two](count) [baguettes](item)
    - can you send me a [cheesecake](item)?
    - I need [20](count) [croissants](item) brought to the office
    - bring [eight](count) [bagels](item) to my house
    - I'd like a [rye loaf](item) delivered
    - send over [three](count) [cinnamon buns](item)
    - deliver a [sourdough](item) [today](day)
    - could you ship [6](count) [brownies](item) to me
    - I want some [muffins](item) delivered on [Monday](day)
    - have an [apple pie](item) sent to my address
    - delivery order: [twelve](count) [rolls](item)
    - can you deliver [four](count) [scones](item)?
- intent: pickup_day
  examples: &days |
    - [tomorrow](day)
    - [today](day)
    - on [Friday](day)
    - [Saturday](day) please
    - [Monday](day) would be good
    - how about [Tuesday](day)?
    - make it [Wednesday](day)
    - [tomorrow](day) if possible
    - this [Thursday](day)
    - let's say [Sunday](day)
    - [tmrw](day)
- intent: delivery_day
  examples: *days
- intent: cancel_order
  examples: |
    - cancel my order
    - I don't need the [cake](item) any more
    - please call off the delivery
    - can I cancel?
    - scrap that order
    - I changed my mind, cancel it
    - forget the [bagels](item)
    - I'd like to cancel the order for [Friday](day)
    - withdraw my order please
    - stop my order
- intent: confirm_order
  examples: &agreeing |
    - yes
    - yes please
    - yeah
    - sure
    - go ahead
    - ok
    - that's right
    - yep, do it
    - correct
    - fine by me
- intent: confirm_cancellation
  examples: *agreeing
- intent: decline
  examples: |
    - no
    - no thanks
    - nope
    - not yet
    - wait, don't
    - no, leave it
    - that's wrong
    - better not
    - hold on, no
    - nah
- intent: ask_hours
  examples: |
    - when do you open?
    - are you open on [Sunday](day)?
    - what time do you close [today](day)
    - opening hours?
    - how late are you open
    - is the shop closed on [Monday](day)?
    - what are your hours
    - when does the bakery shut
    - are you open [tomorrow](day)?
    - how early can I come in
- synonym: tomorrow
  examples: |
    - tmrw
- lookup: item
  examples: |
    - doughnuts
    - focaccia
    - lemon tart
    - pain au chocolat

stories:
- story: pickup
  steps:
  - intent: greet
  - action: utter_greet
  - intent: order_for_pickup
  - action: utter_ask_pickup_day
  - intent: pickup_day
  - action: utter_ask_to_order
  - or:
    - intent: confirm_order
    - intent: decline
- story: delivery
  steps:
  - intent: order_for_delivery
  - action: utter_ask_delivery_day
  - intent: delivery_day
  - action: utter_ask_to_order
  - intent: confirm_order
- story: cancelling
  steps:
  - intent: cancel_order
  - action: utter_ask_to_cancel
  - or:
    - intent: confirm_cancellation
    - intent: decline

responses:
  utter_greet:
  - text: Hello! What can I get you?
  utter_ask_pickup_day:
  - text: When will you pick it up?
  utter_ask_delivery_day:
  - text: When should we deliver it?
  utter_ask_to_order:
  - text: Shall I place the order?
  utter_ask_to_cancel:
  - text: Do you really want to cancel?
