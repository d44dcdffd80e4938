/** The queues: declaring, sharding, consuming, confirmed publishing and parking. */
@NullMarked
package dev.converge.broker;

import org.jspecify.annotations.NullMarked;
